---
apiVersion: autoscale-plus/v1alpha1
kind: AKSNodePool
metadata:
  annotations:
    autoscale-plus/cluster: /subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop_rg/providers/Microsoft.ContainerService/managedClusters/prod
    autoscale-plus/endpoint: https://cloud.example.com
  name: apps
spec:
  enableAutoScaling: true
  kubeletConfig:
    cpuManagerPolicy: static
  maxCount: 5
  maxPods: 110
  minCount: 1
  mode: User
  orchestratorVersion: 1.32.5
  osDiskSizeGB: 128
  osType: Linux
  powerState:
    code: Running
  tags:
    Team: shop
  type: VirtualMachineScaleSets
  vmSize: Standard_D8s_v5
---
apiVersion: autoscale-plus/v1alpha1
kind: DynamixCluster
metadata:
  annotations:
    autoscale-plus/endpoint: https://cloud.example.com
  name: prod
spec:
  enabled: true
  extnetId: 7
  k8ciId: 3
  loadBalancer:
    enabled: true
  masters:
    count: 5
    cpu: 2
    diskGB: 10
    ramMB: 2048
  name: prod
  networkPlugin: calico
  recycled: false
  rgId: 12
  started: true
  vinsId: 8
---
apiVersion: autoscale-plus/v1alpha1
kind: DynamixWorkerGroup
metadata:
  annotations:
    autoscale-plus/endpoint: https://cloud.example.com
  name: general
spec:
  count: 2
  cpu: 1
  diskGB: 10
  k8sId: 100
  ramMB: 1024
---
apiVersion: autoscale-plus/v1alpha1
kind: AWSScalableTarget
metadata:
  annotations:
    autoscale-plus/account: "123456789012"
    autoscale-plus/region: eu-west-1
  name: service/shop/web
spec:
  maxCapacity: 9
  minCapacity: 3
  resourceId: service/shop/web
  scalableDimension: ecs:service:DesiredCount
  serviceNamespace: ecs
  suspendedState:
    dynamicScalingInSuspended: false
    dynamicScalingOutSuspended: false
    scheduledScalingSuspended: false
---
apiVersion: autoscale-plus/v1alpha1
kind: AWSScalingPolicy
metadata:
  annotations:
    autoscale-plus/account: "123456789012"
    autoscale-plus/region: eu-west-1
  name: cpu
spec:
  policyType: TargetTrackingScaling
  resourceId: service/shop/web
  scalableDimension: ecs:service:DesiredCount
  serviceNamespace: ecs
  targetTrackingScalingPolicyConfiguration:
    disableScaleIn: false
    predefinedMetricSpecification:
      predefinedMetricType: ECSServiceAverageCPUUtilization
    targetValue: 60
---
apiVersion: autoscale-plus/v1alpha1
kind: AWSScalingPolicy
metadata:
  annotations:
    autoscale-plus/account: "123456789012"
    autoscale-plus/region: eu-west-1
  name: up
spec:
  alarms:
  - cpu-high
  policyType: StepScaling
  resourceId: service/shop/web
  scalableDimension: ecs:service:DesiredCount
  serviceNamespace: ecs
  stepScalingPolicyConfiguration:
    adjustmentType: PercentChangeInCapacity
    cooldown: 300
    metricAggregationType: Average
    minAdjustmentMagnitude: 2
    stepAdjustments:
    - metricIntervalLowerBound: 0
      metricIntervalUpperBound: 15
      scalingAdjustment: 10
    - metricIntervalLowerBound: 15
      scalingAdjustment: 30
