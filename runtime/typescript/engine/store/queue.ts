/** An item that is in at most one `Queue`. */
export class Queued<T extends Queued<T>> {
  queue: Queue<T> | undefined;
  previous: T | undefined;
  next: T | undefined;
  /** The memory that it takes up. It must not change while the item is queued. */
  cost = 0;
}

/** A linked list. A `Set` would do, but finding its first item slows as items are deleted. */
export class Queue<T extends Queued<T>> {
  first: T | undefined;
  count = 0;
  cost = 0;
  #last: T | undefined;

  /** Adds an item that is in no queue to the end. */
  push(item: T): void {
    this.count++;
    this.cost += item.cost;
    item.queue = this;
    item.previous = this.#last;
    if (this.#last) this.#last.next = item;
    else this.first = item;
    this.#last = item;
  }

  /** Takes out an item that is in this queue. */
  remove(item: T): void {
    const { previous, next } = item;
    this.count--;
    this.cost -= item.cost;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    item.queue = item.previous = item.next = undefined;
  }

  /** A copy of the items, in order. */
  items(): T[] {
    const items = [];
    for (let item = this.first; item; item = item.next) items.push(item);
    return items;
  }
}
