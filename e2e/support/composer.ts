import type { Page } from '@playwright/test';
import { region } from './console.ts';

/** A node on the composer's canvas, by its title. Its name also has its place, its attributes and its count. */
export const drawn = (page: Page, title: string) =>
  region(page, 'Canvas')
    .getByRole('button')
    .filter({ has: page.getByTitle(title, { exact: true }) });
