// A canvas with a camera that orbits. It draws only when something has changed.

import {
  DirectionalLight,
  HemisphereLight,
  LoadingManager,
  type Object3D,
  PerspectiveCamera,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Outlook } from "../types";

const FIELD_DEG = 45;
const FLIGHT_MS = 500;
const CLICK_PX = 5;

export class Stage {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(FIELD_DEG);
  readonly renderer = new WebGLRenderer({ antialias: true, alpha: true });
  readonly canvas = this.renderer.domElement;
  readonly controls: OrbitControls;
  /** What is drawn so much further from the eye than it lies, so that the right one of two near surfaces shows. */
  readonly shifts = new Map<Object3D, number>();
  onClick = (_at: Vector2) => {};
  onDoubleClick = (_at: Vector2) => {};
  private readonly observer = new ResizeObserver(() => this.resize());
  /** Nothing is drawn while it waits for pictures. */
  readonly loading = new LoadingManager(() => this.setWaiting(false));
  private isWaiting = false;
  private frame = 0;
  private flight: ((nowMs: number) => void) | null = null;

  constructor(
    private readonly host: HTMLElement,
    private readonly outlook: Outlook,
  ) {
    const headlamp = new DirectionalLight(0xffffff, 1.1);
    const sky = new HemisphereLight(0xffffff, 0x70757d, 1.9);
    headlamp.position.set(0.4, 0.5, 1);
    sky.position.set(0.2, 0.3, 1);
    this.camera.up.set(0, 0, 1);
    this.scene.add(sky, this.camera.add(headlamp, headlamp.target));
    this.controls = new OrbitControls(this.camera, this.canvas);
    this.controls.zoomToCursor = true;
    this.controls.listenToKeyEvents(this.canvas);
    this.controls.addEventListener("change", () => this.redraw());
    this.controls.addEventListener("start", () => {
      this.flight = null;
    });
    this.loading.onStart = () => this.setWaiting(true);
    this.renderer.debug.checkShaderErrors = false;
    this.canvas.tabIndex = 0;
    this.canvas.ariaLabel = "3D view. Arrow keys move it, with Shift they turn it, and plus and minus zoom.";
    this.listen();
    host.prepend(this.canvas);
    this.observer.observe(host);
    this.resize();
    this.showAll(0);
  }

  private listen(): void {
    let down = new Vector2();
    const at = (event: MouseEvent) => new Vector2(event.offsetX, event.offsetY);
    this.canvas.addEventListener("pointerdown", (event) => {
      down = at(event);
    });
    this.canvas.addEventListener("click", (event) => down.distanceTo(at(event)) < CLICK_PX && this.onClick(at(event)));
    this.canvas.addEventListener("dblclick", (event) => this.onDoubleClick(at(event)));
    this.canvas.addEventListener("keydown", (event) => {
      const share = { "+": 0.2, "=": 0.2, "-": -0.25 }[event.key];
      if (share) this.camera.position.lerp(this.controls.target, share);
      if (share) this.controls.update();
    });
  }

  get size(): Vector2 {
    return this.renderer.getSize(new Vector2());
  }

  private setWaiting(isWaiting: boolean): void {
    this.isWaiting = isWaiting;
    this.redraw();
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.host;
    if (!clientWidth || !clientHeight) return;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / clientHeight;
    this.redraw();
  }

  redraw(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.isWaiting) return;
      this.flight?.(performance.now());
      const eye = this.camera.position;
      const distance = eye.distanceTo(this.controls.target);
      this.camera.near = distance / 100;
      this.camera.far = 4 * distance + 40 * this.outlook.radius;
      this.camera.updateProjectionMatrix();
      for (const [object, shift] of this.shifts) {
        const times = 1 + Math.max(-0.2, Math.min(0.2, shift / distance));
        object.scale.setScalar(times);
        object.position.copy(eye).multiplyScalar(1 - times);
      }
      this.renderer.render(this.scene, this.camera);
      this.canvas.dataset.drawCalls = String(this.renderer.info.render.calls);
      this.canvas.ariaBusy = String(this.flight !== null);
    });
  }

  /** So that a ball round the target fills the view. */
  flyTo(target: Vector3, direction: Vector3, radius: number, lastsMs = FLIGHT_MS): void {
    const { position } = this.camera;
    const distance = radius / Math.tan((FIELD_DEG * Math.PI) / 360) / Math.min(1, this.camera.aspect);
    const [fromTarget, fromArm] = [this.controls.target.clone(), position.clone().sub(this.controls.target)];
    const arm = direction
      .clone()
      .add(new Vector3(0, 1e-3, 0))
      .setLength(-distance);
    const startMs = performance.now();
    const isInstant = !lastsMs || matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.canvas.ariaBusy = "true";
    this.flight = (nowMs) => {
      const share = isInstant ? 1 : Math.min(1, (nowMs - startMs) / lastsMs);
      const eased = share * share * (3 - 2 * share);
      const length = fromArm.length() + eased * (distance - fromArm.length());
      this.controls.target.lerpVectors(fromTarget, target, eased);
      position
        .copy(fromArm)
        .normalize()
        .lerp(arm.clone().normalize(), eased)
        .setLength(length)
        .add(this.controls.target);
      this.controls.update();
      if (share === 1) this.flight = null;
      else this.redraw();
    };
    if (isInstant) this.flight(startMs);
    this.redraw();
  }

  showAll(lastsMs = FLIGHT_MS): void {
    const { target, direction, radius } = this.outlook;
    this.flyTo(new Vector3(...target), new Vector3(...direction), radius, lastsMs);
  }

  /** The nearest true point of those objects under a place on the canvas. */
  pointUnder(at: Vector2, objects: Object3D[]): Vector3 | undefined {
    const [caster, { x, y }] = [new Raycaster(), this.size];
    caster.setFromCamera(new Vector2((2 * at.x) / x - 1, 1 - (2 * at.y) / y), this.camera);
    for (const object of objects.filter((own) => own.visible)) {
      const [hit] = caster.intersectObject(object).filter((own) => own.face);
      if (hit) return object.worldToLocal(hit.point);
    }
  }

  dispose(): void {
    cancelAnimationFrame(this.frame);
    this.observer.disconnect();
    this.controls.dispose();
    this.renderer.dispose();
    this.canvas.remove();
  }
}
