import { status, type ServiceError } from '@grpc/grpc-js';
import { parseAddress } from './address.js';
import { sparkError } from './faults.js';

test("a header's value is masked in a fault, and does not hide its kind", () => {
  const error = { code: status.INTERNAL, details: '[INVALID_HANDLE.SESSION_CLOSED] gone' } as ServiceError;
  expect(sparkError(error, parseAddress('sc://spark/;mode=SESSION'))).toMatchObject({
    code: 'spark_session_lost',
    message: expect.stringContaining('INVALID_HANDLE.***_CLOSED'),
  });
});
