export default function GolemsPage(): null {
  return null;
}
