import { userInfo } from 'node:os';

/** Who acts where nobody has signed in. A container may run as a user that has no name. */
export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}
