import { createHash } from 'node:crypto';
import { Html, markup } from './html.ts';

const STYLE = `
:root { color-scheme: light dark; --ground: #f6f7f9; --surface: #fff; --line: #e3e6eb; --edge: #858d9c; --text: #1a1e27;
  --muted: #5c6575; --accent: #3459d6; --solid: #3459d6; --good: #12784a; --good-soft: #e5f6ed; --bad: #b3242e; --bad-soft: #fdeeee }
@media (prefers-color-scheme: dark) { :root { --ground: #111318; --surface: #1a1d24; --line: #2c313c; --edge: #6b7486; --text: #e4e7ed;
  --muted: #9aa3b3; --accent: #8aa5ff; --solid: #4264dd; --good: #55cf94; --good-soft: #152e25; --bad: #ff8a8f; --bad-soft: #381e23 } }
* { box-sizing: border-box; margin: 0 }
body { background: var(--ground); color: var(--text); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 40rem; margin: 0 auto; padding: 2.5rem 1rem 4rem; display: grid; gap: 1rem }
h1 { font-size: 1.75rem; line-height: 1.2; letter-spacing: -.02em }
h2 { font-size: 1.125rem } h3 { font-size: 1rem }
.business { color: var(--accent); font-weight: 600 }
.muted { color: var(--muted); font-size: .9rem }
section { background: var(--surface); border: 1px solid var(--line); border-radius: .75rem; padding: 1.25rem; display: grid; gap: .875rem }
ul { padding: 0; list-style: none; display: grid; gap: .875rem }
li, .offer { border-top: 1px solid var(--line); padding-top: .875rem }
li, .row { display: flex; flex-wrap: wrap; gap: .5rem .75rem; align-items: center }
li > div { flex: 1 1 12rem } .row { align-items: end } li .row { gap: .5rem }
.offer, .stack { display: grid; gap: .75rem }
label { display: grid; gap: .25rem; flex: 1 1 8rem; font-size: .9rem; font-weight: 500 }
label.tick { display: flex; gap: .5rem; align-items: center; font-size: 1rem; font-weight: 400; min-height: 2rem }
fieldset { border: 0; padding: 0 } legend { padding: 0; font-size: .9rem; font-weight: 500 }
input, select, button { font: inherit; font-size: 1rem; color: inherit; background: var(--surface); border: 1px solid var(--edge);
  border-radius: .5rem; height: 2.75rem; padding: 0 .75rem; min-width: 0 }
label > input, label > select { width: 100%; font-weight: 400 }
.tick input { width: 1.125rem; height: 1.125rem; accent-color: var(--solid) }
button { cursor: pointer; font-weight: 500; padding: 0 1rem; justify-self: start; white-space: nowrap }
button:hover { border-color: var(--accent) }
button.main { background: var(--solid); border-color: var(--solid); color: #fff }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
[role=status], [role=alert] { padding: .75rem 1rem; border-radius: .5rem; font-weight: 500; color: var(--good); background: var(--good-soft) }
[role=alert] { color: var(--bad); background: var(--bad-soft) }
.stopped { color: var(--bad); font-weight: 600 }
`;

/** No script, nothing from elsewhere, and no `Referer` that would carry the link away. */
export const PAGE_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    `style-src 'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`,
    "form-action 'self'",
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ].join('; '),
  'referrer-policy': 'no-referrer',
  'x-robots-tag': 'noindex',
};

export function page(business: string, title: string, body: Html): string {
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}${business && ` · ${business}`}</title>
<style>${new Html(STYLE)}</style>
<main>
<header><p class="business">${business}</p><h1>${title}</h1></header>
${body}
</main>
</html>
`.markup;
}
