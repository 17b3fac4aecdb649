import type { PhoneNumber } from 'libphonenumber-js/max';
import { z } from 'zod';
import { quote } from '../../engine/contracts/index.ts';
import { InputError } from '../api/index.ts';

export interface Phone {
  /** E.164, such as +12025550117. */
  number: string;
  /** Without the country's code. */
  national: string;
}

/** Throws an `InputError`. `isNational` says that a number without + is known to lack its country's code. */
export type PhoneReader = (written: string, isNational?: boolean) => Phone;

export function countrySetting(): z.ZodOptional<z.ZodString> {
  return z
    .string()
    .regex(/^[A-Z]{2}$/, 'Give two capital letters, such as US or KR')
    .optional()
    .describe('The country of numbers that are written without +, such as US or KR');
}

/**
 * It refuses a number only for its length, since carriers open new ranges sooner than any list learns of them. The ranges
 * tell whether digits with no + begin with a country's code, where numbers are of so many lengths that both would fit.
 */
export async function phoneReader(country?: string): Promise<PhoneReader> {
  const { isSupportedCountry, parsePhoneNumberFromString } = await import('libphonenumber-js/max');
  if (country !== undefined && !isSupportedCountry(country))
    throw new InputError(`There is no country ${quote(country)}. Give its ISO 3166 code, such as GB.`);

  function likelier(national: PhoneNumber, text: string): PhoneNumber {
    const digits = text.replace(/\D/g, '');
    const whole = parsePhoneNumberFromString(`+${digits}`);
    if (!whole?.isPossible() || whole.number === national.number) return national;
    if (national.isValid() && national.formatNational().replace(/\D/g, '') === digits) return national;
    if (whole.countryCallingCode === national.countryCallingCode)
      return whole.isValid() || !national.isValid() ? whole : national;
    if (!whole.isValid() || !national.isPossible()) return national;
    throw new InputError(`${quote(text)} could be ${whole.number} or ${national.number}. Write it with its +.`);
  }

  return (written, isNational = false) => {
    const text = written
      .normalize('NFKC')
      .replace(/\p{Cf}/gu, '')
      .trim()
      .replace(/^(?:tel:|')/i, '')
      .replace(/^\(\+(\d+)\)/, '+$1');
    const whole = country ? text : text.replace(/^00/, '+');
    const read = parsePhoneNumberFromString(whole, { defaultCountry: country, extract: false });
    const phone = read && !read.ext && !isNational && /^\(?[1-9]/.test(whole) ? likelier(read, whole) : read;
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
