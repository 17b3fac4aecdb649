import { z } from 'zod';
import { quote } from '../../engine/contracts/index.ts';
import { InputError } from '../api/index.ts';

export interface Phone {
  /** E.164, such as +12025550117. */
  number: string;
  /** Without the country's code. */
  national: string;
}

/** Throws an `InputError`. */
export type PhoneReader = (written: string) => Phone;

export function countrySetting(): z.ZodOptional<z.ZodString> {
  return z
    .string()
    .regex(/^[A-Z]{2}$/, 'Give two capital letters, such as US or KR')
    .optional()
    .describe('The country of numbers that are written without +, such as US or KR');
}

/** It judges a number by its length alone, since carriers open new ranges sooner than any list learns of them. */
export async function phoneReader(country?: string): Promise<PhoneReader> {
  const { isSupportedCountry, parsePhoneNumberFromString } = await import('libphonenumber-js/min');
  if (country !== undefined && !isSupportedCountry(country))
    throw new InputError(`There is no country ${quote(country)}. Give its ISO 3166 code, such as GB.`);
  return (written) => {
    const text = written
      .normalize('NFKC')
      .replace(/\p{Cf}/gu, '')
      .trim()
      .replace(/^(?:tel:|')/i, '')
      .replace(/^\(\+(\d+)\)/, '+$1');
    const whole = country ? text : text.replace(/^00/, '+');
    const phone = parsePhoneNumberFromString(whole, { defaultCountry: country, extract: false });
    if (phone?.isPossible() && !phone.ext) return { number: phone.number, national: phone.nationalNumber };
    const fault = phone
      ? phone.ext
        ? 'has an extension'
        : `has the wrong number of digits for +${phone.countryCallingCode}`
      : !country && /^[\d\s().-]+$/.test(whole)
        ? 'has no country code'
        : 'is not a phone number';
    throw new InputError(`${quote(written)} ${fault}. Write it like +1 202 555 0117.`);
  };
}
