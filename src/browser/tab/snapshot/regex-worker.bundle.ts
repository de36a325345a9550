import { bundleWorker } from "../../../thread.ts";

export default await bundleWorker(`${import.meta.dir}/regex-worker.ts`);
