/** The package's main module loads an HTTP client and Node's cluster too, which cost 12 MiB that an idle broker can spare. */
declare module 'prom-client/lib/histogram.js' {
  import { Histogram } from 'prom-client';
  export default Histogram;
}
