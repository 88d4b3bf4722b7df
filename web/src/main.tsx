import { mountApp } from "./shell/mountApp";
import { ServerTransport } from "./transport/ServerTransport";

mountApp(new ServerTransport(location.href));
