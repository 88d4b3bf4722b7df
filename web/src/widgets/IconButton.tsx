import type { LucideIcon } from "lucide-preact";

interface Props {
  icon: LucideIcon;
  label: string;
  onClick: () => void;
  disabled?: boolean;
}

export function IconButton({ icon: Icon, label, onClick, disabled }: Props) {
  return (
    <button type="button" class="icon" aria-label={label} title={label} onClick={onClick} disabled={disabled}>
      <Icon size={16} />
    </button>
  );
}
