/** The subscription language: read, check, print and evaluate. Pure, so the console and the proxies use it too. */
export { pathFault } from './check/action.ts';
export { NAME_RULE, isName } from './check/attributes.ts';
export { locateProblem } from './check/checker.ts';
export { checkSubscription, type CheckOptions, type CheckResult } from './check/subscription.ts';
export { AGGREGATES, type AggregateName } from './aggregates/kinds.ts';
export { percentileOf } from './aggregates/ranks.ts';
export type { Tally } from './aggregates/tally.ts';
export {
  compare,
  compileCondition,
  compileExpression,
  expandBetween,
  readerOf,
  withFields,
} from './condition/compile.ts';
export * from './condition/expression.ts';
export { FORMS, FUNCTIONS } from './condition/functions.ts';
export { compileLike } from './condition/like.ts';
export { referencesOf, sampleName } from './condition/of-events.ts';
export { fieldOfItem, itemsOf, readPath } from './condition/paths.ts';
export { parseCondition, parseExpression } from './condition/parse.ts';
export { printExpression, printLiteral, printName, printPath } from './condition/print.ts';
export { compileRegex, type Regex } from './condition/regex.ts';
export type * from './condition/scope.ts';
export * from './duration.ts';
export * from './json.ts';
export * from './problem.ts';
export * from './read-time.ts';
export { printSchema } from './schema.ts';
export * from './sentence-template.ts';
export * from './spelling.ts';
export * from './subscription.ts';
export { MAX_DOCUMENT_LENGTH, elementAt, isAction, pathTo, type Document, type Element } from './syntax/element.ts';
export { printShorthand } from './syntax/print-shorthand.ts';
export { printXml } from './syntax/print-xml.ts';
export { readXml } from './syntax/read-xml.ts';
export { isXml, readDocument } from './syntax/read.ts';
export { decodeXmlText, escapeXmlAttribute, escapeXmlText } from './syntax/xml-text.ts';
export * from './topic.ts';
export * from './value-text.ts';
export * from './value.ts';
export * from './vocabulary.ts';
export * from './words.ts';
export * from './zone.ts';
export { likeRuns } from './condition/like.ts';
export { regexRuns } from './condition/regex-runs.ts';
export { textsOf } from './condition/search-functions.ts';
export { wildcardRuns } from './condition/wildcard.ts';
