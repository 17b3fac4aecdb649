# `npm run package` builds this system's packages into release/. docs/reference/server.md says which have been run.
appId: app.tocsin.console
executableName: tocsin-desktop
artifactName: tocsin-${version}-${os}-${arch}.${ext}
directories:
  output: release
  buildResources: packaging

# The app's code is bundled, so of the packages it needs only SQLite and its loader.
files:
  - dist/{main,sdk*}.js
  - dist/{broker,sqlite,watchdog,workbook}-thread.{js,cjs}
  - dist/{preload.cjs,licenses.md}
  - dist/{chunks,console}/**
  - '!node_modules/**'
  - from: node_modules/@photostructure/sqlite
    to: node_modules/@photostructure/sqlite
    filter: [package.json, LICENSE, 'dist/index.{cjs,mjs}', 'prebuilds/*-${arch}/**']
  - from: node_modules/node-gyp-build
    to: node_modules/node-gyp-build
asarUnpack: '**/*.node'
# SQLite comes prebuilt for Node-API, which serves every version of Electron.
npmRebuild: false

# Nothing outside the package may make its signed program run other code.
electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  onlyLoadAppFromAsar: true
  enableEmbeddedAsarIntegrityValidation: true
  enableCookieEncryption: true
  grantFileProtocolExtraPrivileges: false
  # Setting a fuse breaks the signature without which Apple's processors run nothing.
  resetAdHocDarwinSignature: true

linux:
  # A deb also needs a home page, which the workflow gives it.
  target: [AppImage, tar.gz]
  icon: icons
  category: Network
  synopsis: Event notification server and console
  maintainer: The Tocsin maintainers
  syncDesktopName: true

mac:
  executableName: Tocsin
  target:
    - target: dmg
      arch: [arm64, x64]
  icon: icons/1024x1024.png
  category: public.app-category.developer-tools

win:
  executableName: Tocsin
  target: nsis
  icon: icons/256x256.png

nsis:
  oneClick: false
  allowToChangeInstallationDirectory: true
