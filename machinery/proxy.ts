/** workerd sets it on the requests that reach the listener for a reverse proxy, and removes it from all others. */
export const PROXIED_HEADER = "x-edgeplane-proxied";
