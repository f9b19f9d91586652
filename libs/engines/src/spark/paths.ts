import { sql, type Sql } from '#engine';
import { notOnSpark } from './refusal.js';

/** A location as Hadoop's file systems know it. */
export function sparkPath(location: string): string {
  return location.startsWith('/') ? `file:${location}` : location.replace(/^s3:/, 's3a:');
}

/** A pattern that matches only this file. */
export function exactSparkPath(location: string): string {
  const path = sparkPath(location);
  const pattern = path.replaceAll(/[\\*?[\]{}]/g, '\\$&');
  // Hadoop takes such a folder's name for an address when it expands a pattern.
  if (pattern !== path && fileKey(location).includes(':')) {
    throw notOnSpark(`open ${location}, whose path has both a colon and one of \\ * ? [ ] { }`, 'Rename it');
  }
  return pattern;
}

/** Tells a file from the others of a scan, as `CURRENT_FILE` does. */
export function fileKey(location: string): string {
  return location.replace(/^([a-z0-9]+:)?\/+/, '');
}

/** The `fileKey` of the file that a row is being read from. */
export const CURRENT_FILE: Sql = sql`regexp_replace(url_decode(replace(input_file_name(), '+', '%2B')), '^[a-z0-9]+:/+', '')`;
