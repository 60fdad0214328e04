import type { Resource } from "../../machinery/resource.ts";
import { cronJobs } from "./cron-jobs.ts";
import { jobs } from "./jobs.ts";

export const resources: Resource[] = [cronJobs, jobs];
