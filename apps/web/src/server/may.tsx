import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { may, type Role } from '#model';
import { useCaller } from './sign-in.js';

/** Whether the reader has the role for this pipeline or, where none is named, for all. */
export function useMay(role: Role, pipeline: string | undefined): boolean {
  const caller = useCaller();
  return caller !== undefined && may(caller, role, pipeline);
}

/** Stands where something is left out, and says which role would bring it. */
export function Needs({ what, role }: { what: string; role: Role }): ReactNode {
  return (
    <p className="muted needs">
      <Lock />
      <span>
        {what} needs the role “{role}”.
      </span>
    </p>
  );
}
