/** A mulberry32 generator. It makes every random choice of a simulation, so that the seed reproduces the run. */
export class SeededRandom {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  #nextFloat() {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  nextBoolean(probability: number) {
    return this.#nextFloat() < probability;
  }

  /** `min` and `max` are inclusive. */
  nextInteger(min: number, max: number) {
    return min + Math.floor(this.#nextFloat() * (max - min + 1));
  }

  pickItem<T>(items: T[]) {
    return items[this.nextInteger(0, items.length - 1)];
  }

  /** Returns a key of `weights`, with a probability proportional to its value. */
  pickWeightedKey(weights: Record<string, number>) {
    const entries = Object.entries(weights);
    let remaining = this.#nextFloat() * entries.reduce((total, [, weight]) => total + weight, 0);
    for (const [key, weight] of entries) {
      remaining -= weight;
      if (remaining < 0) return key;
    }
  }

  /** Removes a random element from `items` and returns it. */
  removeItem<T>(items: T[]) {
    return items.splice(this.nextInteger(0, items.length - 1), 1)[0];
  }

  /** Samples up to `count` items without replacement. */
  sampleItems<T>(items: T[], count: number) {
    const remaining = [...items];
    return Array.from({ length: Math.min(count, items.length) }, () => this.removeItem(remaining));
  }
}
