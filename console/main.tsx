import { render } from "preact";
import { followLinks } from "./state/route.ts";
import { App } from "./views/app.tsx";

followLinks();
render(<App />, document.body);
