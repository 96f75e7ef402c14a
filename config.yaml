# These are the defaults. A config.yaml in the working directory, --configfile and --config are
# laid over them, in that order. docs/config.md describes every key.

study: demo

studies:
  # Your own study needs two keys:
  # mine:
  #   images: faces/
  #   ratings: ratings.csv
  demo: {source: demo, features: [siglip2]}  # drawn faces and simulated raters
  # These live under $SOCIALCORE_DATA/<source>/, or under `folder:`. OMI is downloaded.
  omi:
    source: omi
    features: [geometry, dlib_descriptor, dinov2_small, vit_base, siglip2]
  london: {source: london, trait: attractive}
  us10k: {source: us10k}
  cfd: {source: cfd}
  scut: {source: scut}

# A study has its own `features`, or else [siglip2, siglip2_large]. Given here, they hold for every
# study. `[siglip2]` takes a fifth of the time, and is a little less accurate.
# features: [siglip2]
fits: []  # more, such as vit_base-ridge or fusion-accurate
accurate_features: [geometry, dlib_descriptor, dinov2_small, vit_base,
  siglip2, siglip2_close, siglip2_tight, siglip_mirrored, siglip_tight]
paper: false

# Folders of photos to score, each into results/scores/<name>.csv. See docs/cluster.md.
# score: {senators: photos/}

results: results
device: auto
shard_size: 512

evaluation:
  repeats: 50

training:  # of the Siamese and landmark networks; see docs/config.md
  images: []
  identity: null
  steps: {siamese: 600, landmark_net: 1500}
  seed: 0

sweep:
  networks:
    - vgg16_conv5_2
    - alexnet_conv5
    - inception_4e
    - inception_v3
    - vgg_face_conv5_2
    - siamese_conv2
    - landmark_net_conv3_2
  layers: {}
  max_values: 25088
  repeats: 10

feature_sets:
  geometry: {kind: geometry}
  dlib_descriptor: {kind: dlib_descriptor}
  pixels: {kind: pixels}
  dinov2_small:
    network: facebook/dinov2-small
    revision: ed25f3a31f01632728cabb09d1542f84ab7b0056
    layer: block12
    layer_norm: true
    pool: 8
  vit_base:
    network: google/vit-base-patch16-224
    revision: 3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3
    layer: block10
    layer_norm: true
    pool: 7
  siglip_base: &siglip
    network: google/siglip-base-patch16-224
    revision: 7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed
    layer: block12
    layer_norm: true
    pool: 3
  siglip_mirrored: {<<: *siglip, mirror: true}
  siglip_tight: {<<: *siglip, crop: tight}
  siglip2: &siglip2
    network: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    pad: flat
    layer: block10
    layer_norm: true
    pool: 3
    parts:  # the face alone; the image's embedding; the face's embedding
      - {layer: block10, layer_norm: true, pool: 1, region: [0.2, 0.3, 0.8, 0.9], scale: 3}
      - {layer: block12, layer_norm: true, pool: head, scale: 2.5}
      - {layer: block12, layer_norm: true, pool: head, region: [0.2, 0.3, 0.8, 0.9]}
  siglip2_large:
    <<: *siglip2
    network: google/siglip2-large-patch16-256
    revision: 787800c8990e6f058423089178e718139608408c
    layer: block20
    parts:
      - {layer: block20, layer_norm: true, pool: 1, region: [0.2, 0.3, 0.8, 0.9], scale: 3}
      - {layer: block24, layer_norm: true, pool: head, scale: 2.5}
      - {layer: block24, layer_norm: true, pool: head, region: [0.2, 0.3, 0.8, 0.9]}
  siglip2_close:
    <<: *siglip2
    crop: close
    layer: block11
    pool: 4
    parts:
      - {layer: block10, layer_norm: true, pool: 1, region: [0.2, 0.2, 0.8, 0.9], scale: 3}
      - {layer: block12, layer_norm: true, pool: head, scale: 2.5}
  siglip2_tight:
    <<: *siglip2
    crop: tight
    layer: block12
    parts:
      - {layer: block10, layer_norm: true, pool: 3}
      - {layer: block12, layer_norm: true, pool: head, scale: 2.5}
  resnet50:
    network: microsoft/resnet-50
    revision: 34c2154c194f829b11125337b98c8f5f9965ff19
    layer: block3
    pool: 7
  # The paper's six networks.
  vgg16_conv5_2: {network: vgg16, layer: conv5_2}
  alexnet_conv5: {network: alexnet, layer: conv5}
  inception_4e: {network: inception, layer: inception_4e, pool: 7}
  vgg_face_conv5_2: {network: vgg_face, layer: conv5_2, weights: null}  # path of vgg_face_dag.pth
  siamese_conv2: {network: siamese, layer: conv2, crop: tight}  # the crop that it is trained on
  landmark_net_conv3_2: {network: landmark_net, layer: conv3_2}
  inception_v3:  # GoogLeNet's successor
    network: timm/inception_v3.tv_in1k
    revision: 393d84cc85c467d8fbc0dc81a65c04e87a32572c
    layer: Mixed_6c
    pool: 5
