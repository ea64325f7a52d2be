groups:
  - name: paidonce
    rules:
      - alert: PaidButNotDelivered
        expr: max by (merchant) (paidonce_oldest_task_age_seconds) > 300
      - alert: ReviewLeftForADay
        expr: max by (merchant) (paidonce_oldest_review_age_seconds) > 86400
