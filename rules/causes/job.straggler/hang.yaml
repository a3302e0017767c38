extends: job.straggler
suggested_by:
  - signal: hang.straggler
    where: {reason: input}
    weight: 75
    severity: warning
    title: "{{who}} {{makes}} the steps about {{percent}}% longer. {{spends}} that time {?{{where}}, ?}waiting for its data loader"
  - signal: hang.straggler
    where: {reason: [code, unknown]}
    weight: 75
    severity: warning
    title: "{{who}} {{makes}} the steps about {{percent}}% longer{?. {{spends}} that time {{where}}?}"
