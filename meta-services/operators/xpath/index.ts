import { defineService } from '../../../sdk/internal.ts';

export const xpathOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'xpath',
    version: '1.0.0',
    summary: 'XPath 1.0 conditions on XML bodies',
    runtimes: ['node', 'browser'],
    eventAttributes: [
      {
        name: 'xpath',
        type: 'text',
        summary: 'An XPath 1.0 expression that must be true of the XML body',
        example: '//item[@price > 50]',
      },
    ],
  },
  async start(context) {
    const { XPathConditions } = await import('./conditions.ts');
    return new XPathConditions(context.counter('too_large', 'XML bodies that were too large for XPath, and failed it'));
  },
});
