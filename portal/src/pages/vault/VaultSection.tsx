export default function VaultSection(): null {
  return null;
}
