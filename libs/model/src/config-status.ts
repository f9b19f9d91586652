import { z } from 'zod';

/** Whether the service runs on the config that its files hold. */
export const ConfigStatus = z
  .object({
    status: z.enum(['ok', 'refused']),
    loadedAt: z.iso.datetime().describe('When the process that answers took the config that it uses.'),
    error: z.object({ code: z.string(), message: z.string() }).optional(),
    refusedAt: z.iso.datetime().optional(),
  })
  .meta({ id: 'ConfigStatus' });
export type ConfigStatus = z.infer<typeof ConfigStatus>;

/** Why a process keeps its old config. */
export interface ConfigRefusal {
  code: string;
  message: string;
  refusedAt: string;
}
