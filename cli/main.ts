// The `evenkeel` command. It is bundled as one file, so a launcher that runs all night outlives an update of evenkeel.
import { dispatch } from "./commands.ts";

process.exitCode = await dispatch(process.argv.slice(2));
