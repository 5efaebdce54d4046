# One task as a Job. Kubernetes owns the restarts, and each new pod carries the same conversation on.
apiVersion: batch/v1
kind: Job
metadata:
  name: fix-42
spec:
  backoffLimit: 6
  # A pod is replaced only once it has ended. That is what makes --assume-dead true, so never force-delete one.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      # 3: the task was stopped, or has failed for good. 2: the command or the policy has a mistake.
      - action: FailJob
        onExitCodes: { containerName: agent, operator: In, values: [2, 3] }
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget }]
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: agent
          image: your-image # with Node, evenkeel, Pi and your project's tools
          workingDir: /data/fix-42
          command:
            [
              evenkeel,
              run,
              fix-42,
              --continue,
              --assume-dead,
              --verify,
              npm test,
              --,
              pi,
              --model,
              anthropic/claude-sonnet-5,
              -p,
              Fix the failing tests.,
            ]
          env:
            - { name: EVENKEEL_HOME, value: /data/evenkeel }
            - { name: EVENKEEL_POLICY, value: /data/policy.yml }
          envFrom:
            - secretRef: { name: model-keys }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        # It holds the working tree, the policy and the state folder, and outlasts each pod.
        - name: data
          persistentVolumeClaim: { claimName: fix-42 }
