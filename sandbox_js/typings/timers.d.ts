/**
 * Calls a function later, while `invoke` awaits something. Timers still waiting when it returns are dropped.
 * @example await new Promise((resolve) => setTimeout(resolve, 500));
 */
declare function setTimeout(callback: (...args: any[]) => void, ms?: number, ...args: unknown[]): number;

/**
 * Cancels a timer.
 * @example clearTimeout(setTimeout(() => console.log("never"), 1000));
 */
declare function clearTimeout(id: number | undefined): void;
