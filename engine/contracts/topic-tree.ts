interface Branch<T> {
  value?: T;
  next?: Map<string, Branch<T>>;
}

/** Values by topic filter, found by topic in time that depends on the topic's levels and not on how many there are. */
export class TopicTree<T> {
  private readonly root: Branch<T> = {};

  get isEmpty(): boolean {
    return !this.root.next?.size;
  }

  get(filter: string): T | undefined {
    return filter.split('/').reduce<Branch<T> | undefined>((branch, level) => branch?.next?.get(level), this.root)
      ?.value;
  }

  set(filter: string, value: T): void {
    let branch = this.root;
    for (const level of filter.split('/')) {
      const next = (branch.next ??= new Map<string, Branch<T>>());
      if (!next.has(level)) next.set(level, {});
      branch = next.get(level)!;
    }
    branch.value = value;
  }

  delete(filter: string): void {
    const prune = (branch: Branch<T>, [level, ...rest]: string[]): boolean => {
      const child = level === undefined ? undefined : branch.next?.get(level);
      if (level === undefined) branch.value = undefined;
      else if (child && prune(child, rest)) branch.next!.delete(level);
      return branch.value === undefined && !branch.next?.size;
    };
    prune(this.root, filter.split('/'));
  }

  /** The other way round, for a tree that holds topics: the values of all those that the filter covers. */
  within(filter: string): T[] {
    const levels = filter.split('/');
    const found: T[] = [];
    const visit = (branch: Branch<T>, depth: number): void => {
      const level = depth < levels.length ? levels[depth] : levels.at(-1) === '#' ? '#' : undefined;
      if (branch.value !== undefined && (level === undefined || level === '#')) found.push(branch.value);
      if (level !== '+' && level !== '#') {
        const child = level === undefined ? undefined : branch.next?.get(level);
        if (child) visit(child, depth + 1);
      } else
        for (const [name, child] of branch.next ?? []) if (depth > 0 || !name.startsWith('$')) visit(child, depth + 1);
    };
    visit(this.root, 0);
    return found;
  }

  /** The values of all the filters that cover the topic. */
  match(topic: string): T[] {
    const levels = topic.split('/');
    const found: T[] = [];
    const visit = (branch: Branch<T> | undefined, depth: number): void => {
      if (!branch) return;
      const wild = depth > 0 || !topic.startsWith('$');
      const rest = wild ? branch.next?.get('#')?.value : undefined;
      if (rest !== undefined) found.push(rest);
      if (depth < levels.length) {
        visit(branch.next?.get(levels[depth]!), depth + 1);
        if (wild) visit(branch.next?.get('+'), depth + 1);
      } else if (branch.value !== undefined) found.push(branch.value);
    };
    visit(this.root, 0);
    return found;
  }
}
