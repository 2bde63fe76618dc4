type Child = Node | string | null | undefined | false;
type Properties<Tag> = Partial<Omit<Tag, "style">> & { [attribute: `data-${string}`]: string };

/** After Back or a reload, a browser would put old values into a control that shows a newer record. */
export const neverRefill = (control: Element) => control.setAttribute("autocomplete", "off");

/** Makes an element. Children that are strings stay text. */
export function h<Name extends keyof HTMLElementTagNameMap>(
  name: Name,
  properties: Properties<HTMLElementTagNameMap[Name]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Name] {
  const element = document.createElement(name);
  if ("autocomplete" in element) neverRefill(element);
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("data-")) element.setAttribute(key, String(value));
    else Object.assign(element, { [key]: value });
  }
  return element;
}

/** The element that the page is known to have. */
export function find<Found extends Element = HTMLElement>(selector: string, root: ParentNode = document): Found {
  const element = root.querySelector<Found>(selector);
  if (!element) throw new Error(`The page has no ${selector}`);
  return element;
}

/** Handles an event on every element that matches, also on those added later. */
export function on<Name extends keyof DocumentEventMap>(
  name: Name,
  selector: string,
  handle: (element: HTMLElement, event: DocumentEventMap[Name]) => unknown,
): void {
  document.addEventListener(name, (event) => {
    const element = event.target instanceof Element && event.target.closest<HTMLElement>(selector);
    if (element) handle(element, event);
  });
}

/** What the `page_data` macro put in the page. */
export function pageData<Data>(id: string): Data {
  return JSON.parse(find(`#${id}`).textContent);
}

export function debounced(ms: number, action: () => unknown): () => void {
  let timer: number | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}
