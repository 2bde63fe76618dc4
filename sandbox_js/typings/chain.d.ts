/**
 * Ends a persona's turn with your own text, with no further request to the model.
 * @example chain.setCustomRaw("Your ticket is open.");
 */
declare const chain: {
  /**
   * Sets the Markdown that ends the reply. The script goes on, and a later call replaces the text.
   * @example chain.setCustomRaw(`![chart](${image.short_url})`);
   */
  setCustomRaw(raw: string): void;
  /**
   * As `setCustomRaw`, and shows the text at once as a preview.
   * @example chain.streamCustomRaw("Drawing the chart…");
   */
  streamCustomRaw(raw: string): void;
};
