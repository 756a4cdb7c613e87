export default function OperatorPage(): null {
  return null;
}
