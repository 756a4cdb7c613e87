export default function ReferencePage(): null {
  return null;
}
