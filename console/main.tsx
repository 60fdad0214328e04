import { render } from "preact";
import { finishArrival } from "./state/arrival.ts";
import { followLinks } from "./state/route.ts";
import { App } from "./views/app.tsx";

followLinks();
void finishArrival().then(() => render(<App />, document.body));
