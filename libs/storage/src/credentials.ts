/** What a catalog hands out for reading a table's files. */
export type StoreCredentials = {
  /** Milliseconds since 1970. Without it, they are used until the store refuses them. */
  expiresMs?: number;
  /** The store's address, if it is not the one that the environment or the cloud gives. */
  endpoint?: string;
} & (
  | {
      store: 's3';
      accessKeyId: string;
      secretAccessKey: string;
      sessionToken?: string;
      region?: string;
      /** True by default where there is an endpoint. */
      pathStyle?: boolean;
    }
  | { store: 'azure'; sasToken: string }
  | { store: 'gcs'; token: string }
);

/**
 * Called before the first request, shortly before `expiresMs`, and when the store refuses the credentials. Each call
 * after the first must ask the catalog again. Undefined stands for the environment's own credentials.
 */
export type CredentialProvider = () => Promise<StoreCredentials | undefined>;
