export default function AccountPage(): null {
  return null;
}
