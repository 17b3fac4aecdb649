/** Turns Sigma rules into subscriptions. Pure, so the command line and the composer share it. */
export { convertSigma, type Conversion, type Converted, type SigmaOptions } from './convert.ts';
export { Refusal, type SigmaFile } from './part.ts';
