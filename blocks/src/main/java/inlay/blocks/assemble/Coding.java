package inlay.blocks.assemble;

/** A content coding that Inlay can write. */
public enum Coding {
  IDENTITY("identity", 1),
  GZIP("gzip", 2),
  BROTLI("br", 4),
  ZSTD("zstd", 8),
  /** zstd with a dictionary that the client has (RFC 9842). */
  DCZ("dcz", 16);

  private final String token;
  private final int bit;

  Coding(String token, int bit) {
    this.token = token;
    this.bit = bit;
  }

  public String token() {
    return token;
  }

  /** Sets of codings are bit masks, since one is computed for every request. */
  public int bit() {
    return bit;
  }

  public boolean isIn(int set) {
    return (set & bit) != 0;
  }
}
