/** The ConfigMap in which every namespace has the authority that signed the server's certificate. */
export const ROOT_CA_NAME = "kube-root-ca.crt";
export const ROOT_CA_KEY = "ca.crt";
