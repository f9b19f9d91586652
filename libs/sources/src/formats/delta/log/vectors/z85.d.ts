declare module 'z85' {
  const z85: {
    encode(data: Uint8Array): string | null;
    decode(text: string): Buffer | null | undefined;
  };
  export default z85;
}
