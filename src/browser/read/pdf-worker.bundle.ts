const { outputs } = await Bun.build({ entrypoints: [`${import.meta.dir}/pdf-worker.ts`], target: "bun" });

export default await (outputs[0] as Blob).text();
