// npm start
import { demo } from "./night.ts";

await demo();
process.exit();
