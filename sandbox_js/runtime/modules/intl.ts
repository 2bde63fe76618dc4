// ICU's objects live outside the heap, so V8 never notices them pile up. Collect as they are made.

import type { Runtime } from "../host";

const MADE_BETWEEN_COLLECTIONS = 200;

export default (host: Runtime) => {
  let made = 0;
  const count = () => void (++made % MADE_BETWEEN_COLLECTIONS === 0 && host.gc());

  function watch(owner: any, name: string, isCostly: (args: unknown[]) => boolean): void {
    owner[name] = new Proxy(owner[name], {
      apply: (target, self, args) => (isCostly(args) && count(), Reflect.apply(target, self, args)),
      construct: (target, args, newTarget) => (count(), Reflect.construct(target, args, newTarget)),
    });
  }

  const always = () => true;
  for (const name of Object.getOwnPropertyNames(Intl)) if (/^[A-Z]/.test(name)) watch(Intl, name, always);
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) watch(Date.prototype, name, always);
  for (const type of [Number, BigInt]) watch(type.prototype, "toLocaleString", always);
  // Without options, V8 reuses one collator.
  watch(String.prototype, "localeCompare", (args) => args.length > 2);
  const temporal = (globalThis as any).Temporal;
  for (const name of Object.getOwnPropertyNames(temporal)) {
    if (name !== "Now") watch(temporal[name].prototype, "toLocaleString", always);
  }
  return {};
};
