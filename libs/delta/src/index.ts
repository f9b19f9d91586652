export { withoutParameters, type LoggedColumn as DeltaColumn, type Passage } from '#sources';
