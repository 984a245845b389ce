apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: jenkins}
spec:
  description: Jenkins, and the plugin installer in its image. Both read Java's properties, not the variables.
  upstream:
    - jenkinsci/plugin-installation-manager-tool plugin-management-library/src/main/java/io/jenkins/tools/pluginmanager/config/Settings.java
    - jenkinsci/plugin-installation-manager-tool plugin-management-library/src/main/java/io/jenkins/tools/pluginmanager/impl/PluginManager.java
    - jenkinsci/helm-charts charts/jenkins/templates/config.yaml
    - jenkinsci/helm-charts charts/jenkins/templates/jenkins-controller-statefulset.yaml
  language: java
  images: ["*/jenkins/jenkins"]
  charts:
    - {name: jenkins, env: controller.containerEnv}
    - {name: jenkins, env: controller.initContainerEnv}
  pods:
    - {kind: build, advice: "Run `outroute operator`, or set the chart's `agent.envVars`."}
  calls:
    - url: "{$JENKINS_UC|=https://updates.jenkins.io}"
      purpose: plugin downloads
      symptom: Error getting update center json
      when: {"@script": "*jenkins-plugin-cli*|*install-plugins*"}
    - url: "{$JENKINS_UC_DOWNLOAD|=https://get.jenkins.io}"
      purpose: plugin downloads
      optional: true
      when: {"@script": "*jenkins-plugin-cli*|*install-plugins*"}
      unless: {$JENKINS_UC: "*"}
    - url: "{$JENKINS_UC|=https://updates.jenkins.io}"
      purpose: update center
      optional: true
      unless: {"@script": "*"}
