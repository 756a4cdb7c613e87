export default function BillingPage(): null {
  return null;
}
