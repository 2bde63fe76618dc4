/** A stored file. Put `short_url` in Markdown: `![chart](${file.short_url})`. */
interface Upload {
  id: number;
  url: string;
  short_url: string;
  /** Why the file was not stored. The other fields are then absent. */
  error?: string;
}

/**
 * Stores files, and reads uploads and attachments.
 * @example const file = upload.create("hello.txt", btoa("Hello"));
 */
declare const upload: {
  /**
   * Stores a file from base64, a data: URL or bytes. A failure is returned as `{error}`, not thrown.
   * @example const file = upload.create("report.csv", new TextEncoder().encode("a,b\n1,2"));
   */
  create(filename: string, content: string | Uint8Array | ArrayBuffer | Blob): Upload;
  /**
   * The absolute URL behind a short URL, or null if there is no such upload.
   * @example const url = upload.getUrl("upload://oolAVzPEUkgQrnm5NhVtGVilPFX.txt");
   */
  getUrl(shortUrl: string): string | null;
  /**
   * An image as base64 of a PNG or JPEG, shrunk to `maxPixels` (default 10,000,000). Null if it is unknown, another user's, or no image.
   * @example const base64 = upload.getBase64(params.image, 1_000_000);
   */
  getBase64(idOrShortUrl: number | string, maxPixels?: number): string | null;
  /**
   * The content of an attachment or an upload. Null if it is unknown or another user's.
   * @example const bytes = upload.getBytes(params.file);
   */
  getBytes(idOrShortUrl: number | string): Uint8Array | null;
  /**
   * A file as text: PDF, Word, Excel, PowerPoint and HTML are converted, and any other file must be UTF-8. Null if it is unknown or another user's.
   * @example const texts = context.attachments.map((file) => upload.getText(file.id));
   */
  getText(idOrShortUrl: number | string): string | null;
};
