const { outputs } = await Bun.build({ entrypoints: [`${import.meta.dir}/convert-worker.ts`], target: "bun" });

export default await (outputs[0] as Blob).text();
