// LangGraph's JavaScript version, as ../langgraph.go drives it.
import { setMaxListeners } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Annotation, Command, END, START, Send, StateGraph } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import pg from "pg";

const [url, poolSize] = process.argv.slice(2);
const seconds = () => performance.now() / 1000;
setMaxListeners(0); // every task of a step listens to one signal

const checkpointer = new PostgresSaver(new pg.Pool({ connectionString: url, max: Number(poolSize), idleTimeoutMillis: 0 }));
await checkpointer.setup();

let ran = [];

// Each lane's last task leads to the join. They end in one step, so it runs once.
function task({ id, width, join }) {
  ran.push([id, seconds()]);
  return new Command({ goto: id + width < join ? new Send("task", { id: id + width, width, join }) : "join" });
}

function join({ run }) {
  ran.push([run.join, seconds()]);
  return {};
}

function fanOut({ run: { first, width, join } }) {
  return Array.from({ length: width }, (_, n) => new Send("task", { id: first + n, width, join }));
}

const graph = new StateGraph(Annotation.Root({ run: Annotation() }))
  .addNode("task", task, { ends: ["task", "join"] })
  .addNode("join", join)
  .addConditionalEdges(START, fanOut, ["task"])
  .addEdge("join", END)
  .compile({ checkpointer });

const version = (name) => createRequire(import.meta.url)(`@langchain/${name}/package.json`).version;
console.log(
  JSON.stringify([
    `LangGraph.js ${version("langgraph")}`,
    `checkpointer ${version("langgraph-checkpoint-postgres")}`,
    `Node ${process.versions.node}`,
  ]),
);

for await (const line of createInterface({ input: process.stdin })) {
  const { runs, width, depth, first: base } = JSON.parse(line);
  ran = [];
  const began = seconds();
  await Promise.all(
    Array.from({ length: runs }, (_, i) => {
      const first = base + i * (width * depth + 1);
      return graph.invoke(
        { run: { first, width, join: first + width * depth } },
        { configurable: { thread_id: `r${first}` }, durability: "sync", recursionLimit: depth + 10 },
      );
    }),
  );
  console.log(JSON.stringify({ seconds: seconds() - began, ran }));
}
await checkpointer.end();
