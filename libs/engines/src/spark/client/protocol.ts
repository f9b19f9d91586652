/** The part of Spark Connect that is used. `test/engines/spark-client.spec.ts` holds it against pyspark's descriptors. */
export const PROTOCOL = `
syntax = "proto3";
package spark.connect;

service SparkConnectService {
  rpc Config(ConfigRequest) returns (ConfigResponse);
  rpc ExecutePlan(ExecutePlanRequest) returns (stream ExecutePlanResponse);
  rpc ReattachExecute(ReattachExecuteRequest) returns (stream ExecutePlanResponse);
  rpc ReleaseExecute(ReleaseExecuteRequest) returns (ReleaseExecuteResponse);
  rpc Interrupt(InterruptRequest) returns (InterruptResponse);
  rpc ReleaseSession(ReleaseSessionRequest) returns (ReleaseSessionResponse);
}

message UserContext { string user_id = 1; }
message KeyValue { string key = 1; optional string value = 2; }
message Plan { Relation root = 1; Command command = 2; }
message Relation { Read read = 2; SQL sql = 10; }
message SQL { string query = 1; }
message Read {
  message DataSource { string format = 1; string schema = 2; map<string, string> options = 3; repeated string paths = 4; }
  DataSource data_source = 2;
}
message Command { CreateDataFrameViewCommand create_dataframe_view = 3; }
message CreateDataFrameViewCommand { Relation input = 1; string name = 2; bool replace = 4; }
message ReattachOptions { bool reattachable = 1; }

message ConfigRequest {
  message Set { repeated KeyValue pairs = 1; }
  message Operation { Set set = 1; }
  string session_id = 1;
  UserContext user_context = 2;
  Operation operation = 3;
  string client_type = 4;
}
message ConfigResponse { string server_side_session_id = 4; }

message ExecutePlanRequest {
  message RequestOption { ReattachOptions reattach_options = 1; }
  string session_id = 1;
  UserContext user_context = 2;
  Plan plan = 3;
  string client_type = 4;
  repeated RequestOption request_options = 5;
  string operation_id = 6;
  string client_observed_server_side_session_id = 8;
}
message ExecutePlanResponse {
  message ArrowBatch { int64 row_count = 1; bytes data = 2; optional int64 start_offset = 3; }
  message ResultComplete {}
  ArrowBatch arrow_batch = 2;
  string response_id = 13;
  ResultComplete result_complete = 14;
}

message ReattachExecuteRequest {
  string session_id = 1;
  UserContext user_context = 2;
  string operation_id = 3;
  string last_response_id = 5;
  string client_observed_server_side_session_id = 6;
}

message ReleaseExecuteRequest {
  message ReleaseAll {}
  string session_id = 1;
  UserContext user_context = 2;
  string operation_id = 3;
  ReleaseAll release_all = 5;
}
message ReleaseExecuteResponse {}

message InterruptRequest {
  enum InterruptType { INTERRUPT_TYPE_UNSPECIFIED = 0; INTERRUPT_TYPE_ALL = 1; }
  string session_id = 1;
  UserContext user_context = 2;
  InterruptType interrupt_type = 4;
}
message InterruptResponse {}

message ReleaseSessionRequest { string session_id = 1; UserContext user_context = 2; }
message ReleaseSessionResponse {}
`;

/** The counts are 64-bit, which `Number` converts. */
export interface ArrowBatch {
  data: Uint8Array;
  rowCount: unknown;
  /** How many rows came before it. An older server leaves it out. */
  startOffset?: unknown;
}

export interface ExecuteResponse {
  responseId: string;
  arrowBatch: ArrowBatch | null;
  resultComplete: object | null;
}
