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

/**
 * Calls a function again and again, while `invoke` awaits something.
 * @example const id = setInterval(() => console.log("still waiting"), 1000);
 */
declare function setInterval(callback: (...args: any[]) => void, ms?: number, ...args: unknown[]): number;

/**
 * Ends an interval.
 * @example clearInterval(id);
 */
declare function clearInterval(id: number | undefined): void;
