import { bundle } from "../../thread.ts";

export default await bundle(`${import.meta.dir}/worker.ts`);
